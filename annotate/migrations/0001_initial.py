import django.db.models.deletion
import uuid
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('projects', '0001_initial'),
        ('trajectories', '0001_initial'),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name='Rater',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=255)),
                ('kind', models.CharField(choices=[('person', 'Person'), ('model', 'Model'), ('script', 'Script')], default='person', max_length=10)),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='raters', to='projects.project')),
                ('user', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='raters', to=settings.AUTH_USER_MODEL)),
            ],
        ),
        migrations.CreateModel(
            name='Protocol',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=255)),
                ('version', models.PositiveIntegerField()),
                ('questions', models.JSONField()),
                ('error_tags', models.JSONField(default=list)),
                ('guidelines', models.TextField(blank=True)),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='protocols', to='projects.project')),
            ],
        ),
        migrations.CreateModel(
            name='Submission',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('assisted', models.BooleanField(default=False)),
                ('settled', models.BooleanField(default=False)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('replaces', models.OneToOneField(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='replaced_by', to='annotate.submission')),
                ('rater', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='submissions', to='annotate.rater')),
            ],
        ),
        migrations.CreateModel(
            name='WorkItem',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('kind', models.CharField(choices=[('plan', 'Plan'), ('demonstration', 'Demonstration'), ('labelling', 'Labelling')], max_length=20)),
                ('protocol_name', models.CharField(blank=True, max_length=255)),
                ('final', models.OneToOneField(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='final_of', to='annotate.submission')),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='items', to='projects.project')),
                ('run', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='items', to='trajectories.run')),
                ('task', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='items', to='trajectories.task')),
            ],
        ),
        migrations.AddField(
            model_name='submission',
            name='item',
            field=models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='submissions', to='annotate.workitem'),
        ),
        migrations.CreateModel(
            name='Draft',
            fields=[
                ('id', models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ('plan_version', models.PositiveIntegerField(null=True)),
                ('content', models.JSONField(default=dict)),
                ('revision', models.PositiveBigIntegerField(default=0)),
                ('writer', models.CharField(blank=True, max_length=64)),
                ('sequence', models.PositiveBigIntegerField(default=0)),
                ('closed', models.BooleanField(default=False)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('saved_at', models.DateTimeField(auto_now=True)),
                ('corrects', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='annotate.submission')),
                ('submission', models.OneToOneField(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='draft', to='annotate.submission')),
                ('protocol', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='annotate.protocol')),
                ('rater', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='drafts', to='annotate.rater')),
                ('item', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='drafts', to='annotate.workitem')),
            ],
        ),
        migrations.CreateModel(
            name='Labelling',
            fields=[
                ('submission', models.OneToOneField(on_delete=django.db.models.deletion.PROTECT, primary_key=True, related_name='labelling', serialize=False, to='annotate.submission')),
                ('plan_version', models.PositiveIntegerField(null=True)),
                ('answers', models.JSONField(default=dict)),
                ('steps', models.JSONField(default=list)),
                ('protocol', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='labellings', to='annotate.protocol')),
                ('run', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='labellings', to='trajectories.run')),
            ],
        ),
        migrations.CreateModel(
            name='Exposure',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('shown_at', models.DateTimeField(auto_now_add=True)),
                ('user', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='exposures', to=settings.AUTH_USER_MODEL)),
                ('submission', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='exposures', to='annotate.submission')),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('user', 'submission'), name='one_first_exposure')],
            },
        ),
        migrations.AddConstraint(
            model_name='protocol',
            constraint=models.UniqueConstraint(fields=('project', 'name', 'version'), name='one_protocol_a_version'),
        ),
        migrations.AddConstraint(
            model_name='rater',
            constraint=models.UniqueConstraint(fields=('project', 'name', 'kind'), name='one_rater_a_name'),
        ),
        migrations.AddConstraint(
            model_name='rater',
            constraint=models.UniqueConstraint(fields=('project', 'user'), name='one_rater_a_user'),
        ),
        migrations.AddConstraint(
            model_name='rater',
            constraint=models.CheckConstraint(condition=models.Q(('kind__in', ['person', 'model', 'script'])), name='known_rater_kind'),
        ),
        migrations.AddConstraint(
            model_name='workitem',
            constraint=models.UniqueConstraint(fields=('task', 'kind'), name='one_item_a_task'),
        ),
        migrations.AddConstraint(
            model_name='workitem',
            constraint=models.UniqueConstraint(fields=('run', 'protocol_name'), name='one_item_a_run'),
        ),
        migrations.AddConstraint(
            model_name='workitem',
            constraint=models.CheckConstraint(condition=models.Q(models.Q(('kind', 'labelling'), ('run__isnull', False), ('task__isnull', True)), models.Q(('kind__in', ['plan', 'demonstration']), ('run__isnull', True), ('task__isnull', False)), _connector='OR'), name='item_has_its_subject'),
        ),
        migrations.AddConstraint(
            model_name='draft',
            constraint=models.UniqueConstraint(condition=models.Q(('closed', False)), fields=('item', 'rater'), name='one_open_draft'),
        ),
        migrations.AddConstraint(
            model_name='draft',
            constraint=models.CheckConstraint(condition=models.Q(('closed', True), ('submission__isnull', True), _connector='OR'), name='submitted_is_closed'),
        ),
    ]
