from django.urls import path

from trajectories import views

urlpatterns = [
    path("screenshots/<slug:slug>", views.screenshot, name="screenshot"),
    path("screenshots/<slug:slug>/thumbnail", views.thumbnail, name="thumbnail"),
]
