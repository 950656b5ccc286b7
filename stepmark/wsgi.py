"""The web application."""

import os

from django.core.wsgi import get_wsgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "stepmark.settings")
application = get_wsgi_application()

from stepmark import celery  # noqa: E402, F401  Pages wake workers through the default app.
