"""The route that the plan editor saves through."""

from typing import Any

from django.contrib import messages
from django.shortcuts import get_object_or_404
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from projects import limits
from projects.api import MemberAPIView
from projects.refusals import Refused
from subgoals import plan_editing
from subgoals.plans import NewSubgoal


class SubgoalSerializer(serializers.Serializer[NewSubgoal]):
    text = serializers.CharField(max_length=limits.TEXT_CHARACTERS, allow_blank=True)
    app = serializers.CharField(max_length=limits.NAME_CHARACTERS, allow_blank=True, default="")
    feasible = serializers.BooleanField(default=True)
    key = serializers.CharField(max_length=limits.NAME_CHARACTERS, allow_blank=True, trim_whitespace=False, default="")


class EditSerializer(serializers.Serializer[Any]):
    base = serializers.IntegerField(min_value=0)
    subgoals = serializers.ListField()


def _subgoal(number: int, fields: Any) -> NewSubgoal:
    serializer = SubgoalSerializer(data=fields)
    if not serializer.is_valid():
        field, faults = next(iter(serializer.errors.items()))
        raise Refused(f"Subgoal {number}, {'application' if field == 'app' else field}: {faults[0]}")
    return NewSubgoal(**serializer.validated_data)


class SavePlan(MemberAPIView):
    def put(self, request: Request, project: str, pk: int) -> Response:
        member = self.member
        task = get_object_or_404(member.project.tasks, pk=pk)
        serializer = EditSerializer(data=request.data)
        serializer.is_valid(raise_exception=True)
        base = serializer.validated_data["base"]
        subgoals = [_subgoal(number, fields) for number, fields in enumerate(serializer.validated_data["subgoals"], 1)]
        try:
            plan = plan_editing.edit_plan(task=task, member=member, subgoals=subgoals, base=base)
        except plan_editing.Overtaken as overtaken:
            newer = plan_editing.shown_plan(member, overtaken.plan)
            return Response({"newer": newer, "may_write": plan_editing.may_write(member, overtaken.plan)}, status=409)
        # Only the task's page shows messages; from a page named by `next`, one would turn up much later.
        if "next" not in request.query_params:
            outcome = "Nothing changed, so the plan is still" if plan.version == base else "The plan is saved as"
            messages.success(request._request, f"{outcome} version {plan.version}.")
        return Response({"version": plan.version})
