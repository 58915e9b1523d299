from django.apps import AppConfig


class CodingConfig(AppConfig):
    name = "audits.coding"
    verbose_name = "Audits: coding agents"
