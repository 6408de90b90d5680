from chambers_docedit import app
from chambers_ops.services import Service
from chambers_vfs.conformance import on_trial
from tests.support.conformance import assert_conforms


async def test_documents_pass_the_conformance_suite(tmp_path):
    async with on_trial(lambda settings: app.start(app.DocEditSettings(**dict(settings))), tmp_path) as trial:
        assert_conforms(await trial.check(), Service.DOC_EDIT)
