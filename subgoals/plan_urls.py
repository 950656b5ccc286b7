from django.urls import path

from subgoals import plan_api, plan_views

urlpatterns = [
    path("tasks/<int:pk>/plan", plan_views.plan, name="plan"),
    path("tasks/<int:pk>/plan/preview", plan_views.preview, name="plan-preview"),
    path("api/tasks/<int:pk>/plan", plan_api.SavePlan.as_view(), name="plan-save"),
]
