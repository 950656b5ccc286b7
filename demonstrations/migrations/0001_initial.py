import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('annotate', '0001_initial'),
        ('trajectories', '0001_initial'),
    ]

    operations = [
        migrations.CreateModel(
            name='Demonstration',
            fields=[
                ('submission', models.OneToOneField(on_delete=django.db.models.deletion.PROTECT, primary_key=True, related_name='demonstration', serialize=False, to='annotate.submission')),
                ('actions', models.JSONField()),
                ('cuts', models.JSONField()),
                ('published', models.JSONField(null=True)),
                ('defects', models.JSONField(default=list)),
                ('task', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='demonstrations', to='trajectories.task')),
            ],
        ),
    ]
