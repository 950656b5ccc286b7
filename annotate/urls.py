from django.urls import include, path

from annotate import history_views, lead_views, queue_views, review_views

urlpatterns = [
    path("next", queue_views.next_item, name="next"),
    path("items/<int:pk>/pass-up", queue_views.pass_up, name="item-pass-up"),
    path("review", review_views.waiting, name="review"),
    path("review/next", review_views.next_item, name="review-next"),
    path("queues", lead_views.queues, name="queues"),
    path("queues/<int:pk>/sample", lead_views.sample, name="queue-sample"),
    path("flags", lead_views.flag_list, name="flags"),
    path("flags/<int:pk>", lead_views.resolve, name="flag-resolve"),
    path("history", history_views.history, name="history"),
    path("", include("annotate.protocol_urls")),
]
