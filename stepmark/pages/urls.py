from django.urls import path

from stepmark.pages import views

urlpatterns = [
    path("", views.home, name="home"),
    path("tasks", views.tasks, name="tasks"),
    path("tasks/<int:pk>", views.task, name="task"),
    path("runs", views.runs, name="runs"),
]
