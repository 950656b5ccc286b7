from tests.study import make_labelling, make_plan, make_run, make_task


def home(client):
    return client.get("/p/study/").text


def test_an_empty_project_tells_each_role_how_it_is_filled(client_of, lead, annotator):
    assert "stepmark import PATH --project study" in home(client_of(lead))
    assert "Ask a lead" in home(client_of(annotator))


def test_runs_without_a_plan_lead_to_writing_one(client_of, annotator, project):
    make_run(make_task(project))
    assert "1 run cannot be labelled yet" in home(client_of(annotator))


def test_each_role_is_offered_its_own_work(client_of, annotator, reviewer, lead, project):
    run = make_run(make_task(project), steps=1)
    make_plan(run.task)
    make_labelling(run, "1c")
    offers = ["Label the next run", "Open the report", "Export a dataset"]
    offered = [[offer in home(client_of(member)) for offer in offers] for member in (annotator, reviewer, lead)]
    assert offered == [[True, False, False], [False, True, False], [False, True, True]]
