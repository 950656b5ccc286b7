from django.contrib.auth.views import LogoutView
from django.urls import path

from projects import views

urlpatterns = [
    path("", views.projects, name="projects"),
    path("sign-in", views.SignIn.as_view(), name="sign-in"),
    path("sign-in/<str:token>", views.sign_in_by_link, name="sign-in-link"),
    path("sign-out", LogoutView.as_view(), name="sign-out"),
]
