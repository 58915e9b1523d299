from html.parser import HTMLParser


class _Fields(HTMLParser):
    def __init__(self, form_id):
        super().__init__()
        self.form_id, self.inside, self.open, self.data = form_id, False, None, {}

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        if tag == "form":
            self.inside = attributes.get("id") == self.form_id
        if not self.inside:
            return
        name, kind = attributes.get("name"), attributes.get("type")
        if tag == "input" and name and kind not in ("submit", "file"):
            if kind == "checkbox" and "checked" in attributes and "value" in attributes:
                self.data.setdefault(name, []).append(attributes["value"])
            elif kind not in ("checkbox", "radio") or "checked" in attributes:
                self.data[name] = attributes.get("value") or ("on" if kind == "checkbox" else "")
        elif tag in ("select", "textarea"):
            self.open = tag, name
        elif tag == "option" and "selected" in attributes:
            self.data[self.open[1]] = attributes["value"]

    def handle_data(self, data):
        if self.open and self.open[0] == "textarea":
            self.data[self.open[1]] = data.removeprefix("\n")

    def handle_endtag(self, tag):
        if tag in ("select", "textarea"):
            self.open = None


def filled(response, form_id):
    """What a browser would send from that form of the page, untouched."""
    fields = _Fields(form_id)
    fields.feed(response.text)
    assert fields.data, f"the page has no form {form_id}"
    return fields.data
