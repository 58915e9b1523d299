"""The vendors' request and response formats, one file for each."""

from simulator.wire.anthropic import Anthropic
from simulator.wire.base import Vendor
from simulator.wire.compatible import Compatible
from simulator.wire.gemini import Gemini
from simulator.wire.openai import OpenAI
from simulator.wire.perplexity import Perplexity

# A provider's name is also the first part of its paths.
VENDORS: dict[str, Vendor] = {
    v.provider: v for v in (OpenAI(), Perplexity(), Gemini(), Anthropic(), Compatible())
}
