from audits.admin import audits, products, requests

__all__ = ["audits", "products", "requests"]
