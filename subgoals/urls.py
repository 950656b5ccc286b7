from django.urls import include, path

from subgoals import review_views, views

urlpatterns = [
    path("runs/<slug:slug>", views.run, name="run"),
    path("runs/<slug:slug>/label", views.label, name="label"),
    path("runs/<slug:slug>/correct", views.correct, name="label-correct"),
    path("runs/<slug:slug>/carry-over", views.carry_over, name="label-carry-over"),
    path("labellings/<int:pk>", views.labelling, name="label-view"),
    path("labellings/drafts/<uuid:draft_id>", views.LabellingDraftView.as_view(), name="label-draft"),
    path("review/steps/<int:pk>", review_views.screen, name="review-steps"),
    path("review/steps/drafts/<uuid:draft_id>", review_views.StepReviewView.as_view(), name="review-steps-draft"),
    path("", include("subgoals.plan_urls")),
]
