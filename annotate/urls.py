from django.urls import include, path

from annotate import lead_views, queue_views, review_views

urlpatterns = [
    path("next", queue_views.next_item, name="next"),
    path("items/<int:pk>/pass-up", queue_views.pass_up, name="item-pass-up"),
    path("review", review_views.waiting, name="review"),
    path("review/next", review_views.next_item, name="review-next"),
    path("queues", lead_views.queues, name="queues"),
    path("", include("annotate.protocol_urls")),
]
