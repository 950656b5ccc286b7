from django.urls import path

from exchange import views

urlpatterns = [
    path("import", views.import_page, name="import"),
    path("import/upload", views.upload, name="import-upload"),
    path("import/<uuid:job>", views.job_page, {"kind": "import"}, name="import-job"),
    path("export", views.export_page, name="export"),
    path("export/<uuid:job>", views.job_page, {"kind": "export"}, name="export-job"),
    path("export/<uuid:job>/download", views.download, name="export-download"),
]
