from django.urls import path

from stepmark.pages import home, run_list, task_form, task_list, task_page

urlpatterns = [
    path("", home.home, name="home"),
    path("runs", run_list.runs, name="runs"),
    path("tasks", task_list.tasks, name="tasks"),
    path("tasks/new", task_form.write, name="task-new"),
    path("tasks/<int:pk>", task_page.task, name="task"),
    path("tasks/<int:pk>/edit", task_form.edit, name="task-edit"),
    path("tasks/<int:pk>/exclude", task_page.exclude, name="task-exclude"),
]
