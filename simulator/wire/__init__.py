"""The vendors' request and response formats, one file for each."""

from simulator.wire.anthropic import Anthropic
from simulator.wire.base import Vendor
from simulator.wire.compatible import Compatible
from simulator.wire.dataforseo import AIMode, ChatGPTApp, GeminiApp
from simulator.wire.gemini import Gemini
from simulator.wire.openai import OpenAI
from simulator.wire.perplexity import Perplexity

VENDORS: dict[str, Vendor] = {
    vendor.provider: vendor
    for vendor in (
        OpenAI(),
        Perplexity(),
        Gemini(),
        Anthropic(),
        Compatible(),
        ChatGPTApp(),
        GeminiApp(),
        AIMode(),
    )
}
