from django.urls import path

from subgoals import plan_views

urlpatterns = [path("tasks/<int:pk>/plan", plan_views.plan, name="plan")]
