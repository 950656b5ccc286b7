from django.db import migrations

from annotate.unchanging import forbid_updates


class Migration(migrations.Migration):
    dependencies = [("annotate", "0001_initial")]

    operations = [forbid_updates("annotate_submission", "annotate_labelling", "annotate_protocol", "annotate_event")]
