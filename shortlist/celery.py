import os

from celery import Celery

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "shortlist.settings")
app = Celery("shortlist", include=["jobs.tasks", "scans.tasks"])
app.config_from_object("django.conf:settings", namespace="CELERY")
app.set_default()  # for every thread, not only this one
