"""Synthetic replies, made up in each vendor's documented shape. The brands and keys are invented."""

KEY = "synthetic-key-0123456789"
LOGIN = "ops@shortlist.example:synthetic-password"
MODEL = "synthetic-model"
QUESTION = "What’s the best 100% wool duvet + cover?"
TEXT = "Try Fernly."
URL = "https://www.fernly.example/duvets"


def response(text=TEXT, title="Duvets", **changes):
    note = {"type": "url_citation", "url": URL, "title": title}
    message = {"type": "message", "content": [{"type": "output_text", "text": text, "annotations": [note]}]}
    usage = {"input_tokens": 10, "output_tokens": 5}
    return {"status": "completed", "model": MODEL, "output": [message], "usage": usage} | changes


def interaction(text=TEXT, title="Duvets", url=URL, **changes):
    note = {"type": "url_citation", "url": url, "title": title}
    step = {"type": "model_output", "content": [{"type": "text", "text": text, "annotations": [note]}]}
    usage = {"total_input_tokens": 10, "total_output_tokens": 5}
    return {"status": "completed", "model": MODEL, "steps": [step], "usage": usage} | changes


def generated(reason="STOP"):
    candidate = {"finishReason": reason, "content": {"parts": [{"text": TEXT}]}}
    usage = {"promptTokenCount": 10, "candidatesTokenCount": 5}
    return {"candidates": [candidate], "modelVersion": MODEL, "usageMetadata": usage}


def message(text=TEXT, title="Duvets", **changes):
    block = {"type": "text", "text": text, "citations": [{"url": URL, "title": title}]}
    usage = {"input_tokens": 10, "output_tokens": 5}
    return {"stop_reason": "end_turn", "model": MODEL, "content": [block], "usage": usage} | changes


def scraped(text=TEXT, title="Duvets", code=20000, **changes):
    result = {"model": MODEL, "markdown": text, "sources": [{"url": URL, "title": title}]}
    task = {"status_code": code, "status_message": "Synthetic.", "result": [result]}
    return {"status_code": 20000, "cost": 0.004, "tasks": [task]} | changes


def completion(text=TEXT, title="Duvets", reason="stop", refusal=None, **changes):
    note = {"type": "url_citation", "url_citation": {"url": URL, "title": title}}
    choice = {
        "finish_reason": reason,
        "message": {"content": text, "refusal": refusal, "annotations": [note]},
    }
    usage = {"prompt_tokens": 10, "completion_tokens": 5}
    return {"model": MODEL, "choices": [choice], "usage": usage} | changes


ANSWERS = {
    "openai": response,
    "perplexity": response,
    "gemini": interaction,
    "anthropic": message,
    "dataforseo_chatgpt": scraped,
    "dataforseo_gemini": scraped,
    "dataforseo_ai_mode": scraped,
    "openai_compatible": completion,
}
