from django import template
from django.urls import reverse
from django.utils.html import format_html

register = template.Library()


@register.simple_tag(takes_context=True)
def section(context: template.RequestContext, label: str, url_name: str, *families: str) -> str:
    """A link of the bar, marked on its own page and on routes named `FAMILY` or `FAMILY-…`."""
    match = context.request.resolver_match
    here = (match.url_name or "") if match else ""
    current = here == url_name or here.partition("-")[0] in families
    url = reverse(url_name, args=[context["project"].name])
    if current:
        return format_html('<a href="{}" aria-current="page">{}</a>', url, label)
    return format_html('<a href="{}">{}</a>', url, label)
