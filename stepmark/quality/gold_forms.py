from django import forms

from annotate.models import WorkItem


class SettingsForm(forms.Form):
    gold_share = forms.IntegerField(label="Hidden gold, % of items", min_value=0, max_value=50)
    pass_mark = forms.IntegerField(label="Pass mark, %", min_value=0, max_value=100)


class DrawForm(forms.Form):
    count = forms.IntegerField(label="Runs to draw", min_value=1)
    use = forms.ChoiceField(choices=WorkItem.Gold.choices)


class MarkForm(forms.Form):
    use = forms.ChoiceField(choices=WorkItem.Gold.choices, required=False)
    items = forms.Field(
        label="Runs", widget=forms.MultipleHiddenInput, error_messages={"required": "Tick at least one."}
    )

    def clean_items(self) -> list[int]:
        number = forms.IntegerField(min_value=1, max_value=2**53)
        return [number.clean(value) for value in self.cleaned_data["items"]]
