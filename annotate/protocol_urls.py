from django.urls import path

from annotate import answer_review_views, answer_views, protocol_views

urlpatterns = [
    path("protocols", protocol_views.index, name="protocols"),
    path("protocols/new", protocol_views.edit, name="protocol-new"),
    path("protocols/<int:pk>", protocol_views.show, name="protocol"),
    path("protocols/<int:pk>/edit", protocol_views.edit, name="protocol-edit"),
    path("protocols/<int:pk>/download", protocol_views.download, name="protocol-download"),
    path("runs/<slug:slug>/answer", answer_views.answer, name="answer"),
    path("answers/<int:pk>", answer_views.view, name="answer-view"),
    path("answers/<int:pk>/correct", answer_views.correct, name="answer-correct"),
    path("answers/drafts/<uuid:draft_id>", answer_views.AnswerDraftView.as_view(), name="answer-draft"),
    path("review/answers/<int:pk>", answer_review_views.screen, name="review-answers"),
    path(
        "review/answers/drafts/<uuid:draft_id>",
        answer_review_views.AnswerReviewView.as_view(),
        name="review-answers-draft",
    ),
]
