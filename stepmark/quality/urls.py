from django.urls import path

from stepmark.quality import feedback_views, gold_views, progress_views

urlpatterns = [
    path("progress", progress_views.dashboard, name="progress"),
    path("progress/people/<int:pk>", progress_views.person, name="progress-person"),
    path("gold", gold_views.overview, name="gold"),
    path("gold/<int:pk>/choose", gold_views.choose, name="gold-choose"),
    path("gold/<int:pk>/mark", gold_views.mark, name="gold-mark"),
    path("gold/<int:pk>/draw", gold_views.draw, name="gold-draw"),
    path("gold/<int:pk>/settings", gold_views.configure, name="gold-settings"),
    path("gold/<int:pk>/admit/<int:member_pk>", gold_views.admit, name="gold-admit"),
    path("qualifying/<int:pk>", feedback_views.qualifying_feedback, name="qualifying-feedback"),
]
