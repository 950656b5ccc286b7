import re
import uuid
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from projects import limits
from projects.access import member_view
from projects.models import Member, Role
from projects.refusals import Refused
from stepmark.pages import task_saving
from trajectories import tasks
from trajectories.models import Task


def _name(label: str, help_text: str = "", suggestions: str | None = None) -> forms.CharField:
    widget = forms.TextInput({"autocomplete": "off", **({"list": suggestions} if suggestions else {})})
    return forms.CharField(
        label=label, help_text=help_text, required=False, max_length=limits.NAME_CHARACTERS, widget=widget
    )


class TaskForm(forms.Form):
    instruction = forms.CharField(
        help_text="What the agent is asked to do, word for word.",
        max_length=limits.TEXT_CHARACTERS,
        widget=forms.Textarea({"rows": 5, "dir": "auto", "autofocus": True}),
    )
    apps = forms.CharField(
        label="Applications",
        help_text="Separated by commas. The plan suggests these for its subgoals.",
        required=False,
        max_length=limits.TEXT_CHARACTERS,
    )
    category = _name("Category", suggestions="categories")
    domain = _name("Domain", "Its folder in a dataset.", suggestions="domains")
    key = _name("Id", "Made up if left empty.")

    def __init__(self, request: HttpRequest, task: Task | None = None) -> None:
        initial: dict[str, Any] = {}
        if task:
            initial = {"instruction": tasks.known_wording(task), "apps": ", ".join(task.apps)}
            initial |= {"category": task.category, "domain": task.domain, "key": task.key}
        super().__init__(request.POST if request.method == "POST" else None, initial=initial)
        self.task = task
        if task and not tasks.may_rename(task):
            for name in ("domain", "key"):
                self.fields[name].disabled = True
                self.fields[name].help_text = "Fixed: imports find the task by it."

    def clean_instruction(self) -> str:
        text: str = self.cleaned_data["instruction"].replace("\r\n", "\n")
        # What the form itself trims or changes is no edit.
        untouched = self.task and text == self.task.instruction.replace("\r\n", "\n").strip()
        return self.task.instruction if self.task and untouched else text

    def clean_apps(self) -> list[str]:
        if self.task and "apps" not in self.changed_data:
            return list(self.task.apps)  # An imported name may hold a comma.
        names = [name.strip() for name in re.split("[,，、]", self.cleaned_data["apps"])]
        if any(len(name) > limits.NAME_CHARACTERS for name in names):
            raise forms.ValidationError(f"An application’s name has at most {limits.NAME_CHARACTERS} characters.")
        return list(dict.fromkeys(filter(None, names)))

    def details(self) -> tasks.TaskDetails:
        return tasks.TaskDetails(**self.cleaned_data)


@member_view(Role.REVIEWER)
def write(request: HttpRequest, member: Member) -> HttpResponse:
    form, clash = TaskForm(request), None
    try:
        made_up_key = uuid.UUID(request.POST.get("seen", ""))
    except ValueError:
        made_up_key = uuid.uuid4()
    if form.is_valid():
        try:
            task = task_saving.write_once(project=member.project, details=form.details(), made_up_key=str(made_up_key))
        except task_saving.Clash as error:
            clash, made_up_key = error.task, uuid.uuid4()
        except Refused as refusal:
            form.add_error(None, str(refusal))
        else:
            return redirect("plan", member.project.name, task.pk)
    return _form_page(request, member, form, seen=str(made_up_key), clash=clash)


@member_view(Role.REVIEWER)
def edit(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    task = get_object_or_404(member.project.tasks, pk=pk)
    form, clash = TaskForm(request, task), None
    seen = request.POST.get("seen", "") if form.is_bound else task_saving.mark(task)
    if form.is_valid():
        try:
            task_saving.edit_seen(task=task, details=form.details(), seen=seen)
        except task_saving.Clash as error:
            clash, seen = error.task, task_saving.mark(error.task)
        except Refused as refusal:
            form.add_error(None, str(refusal))
        else:
            messages.success(request, "The task is saved.")
            return redirect("task", member.project.name, task.pk)
    return _form_page(request, member, form, seen=seen, clash=clash)


def _form_page(request: HttpRequest, member: Member, form: TaskForm, *, seen: str, clash: Task | None) -> HttpResponse:
    def in_use(field: str) -> list[str]:
        return sorted(filter(None, member.project.tasks.values_list(field, flat=True).distinct()))

    context = {"form": form, "task": form.task, "domains": in_use("domain"), "categories": in_use("category")}
    return render(request, "pages/task_form.html", context | {"seen": seen, "clash": clash})
