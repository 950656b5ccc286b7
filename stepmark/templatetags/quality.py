from django import template

from reports.numbers import written

register = template.Library()


@register.filter
def percent(rate: float) -> str:
    return written(rate, "rate")
