from django.urls import path

from reports import views
from reports.kinds import KINDS

urlpatterns = [
    *(path(f"reports/{kind}", views.report, {"kind": kind}, name=f"report-{kind}") for kind in KINDS),
    path("reports/agreement/cell", views.agreement_cell, name="agreement-cell"),
]
