from django.urls import path

from subgoals import plan_api, plan_review, plan_views

urlpatterns = [
    path("tasks/<int:pk>/plan", plan_views.plan, name="plan"),
    path("tasks/<int:pk>/plan/preview", plan_views.preview, name="plan-preview"),
    path("api/tasks/<int:pk>/plan", plan_api.SavePlan.as_view(), name="plan-save"),
    path("api/tasks/<int:pk>/plan/forecast", plan_api.Forecast.as_view(), name="plan-forecast"),
    path("review/plans/<int:pk>", plan_review.screen, name="review-plan"),
    path("review/plans/drafts/<uuid:draft_id>", plan_review.PlanReviewView.as_view(), name="review-plan-draft"),
]
