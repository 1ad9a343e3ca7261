import shutil
import subprocess
import sys
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pytest

from oos_trainers import InputError
from oos_trainers.features.embedding import open_embedder


@pytest.fixture(scope="module")
def saved_model(tmp_path_factory):
    """A bag of hashed words, with the interface of the Universal Sentence Encoder."""
    tf = pytest.importorskip("tensorflow")

    class Encoder(tf.Module):
        def __init__(self):
            self.table = tf.Variable(tf.random.stateless_normal([2000, 128], seed=[0, 0]))

        @tf.function(input_signature=[tf.TensorSpec([None], tf.string)])
        def __call__(self, texts):
            words = tf.strings.split(tf.strings.lower(texts))
            ids = tf.strings.to_hash_bucket_fast(words, 2000)
            return tf.reduce_sum(tf.gather(self.table, ids), axis=1)

    folder = tmp_path_factory.mktemp("hub") / "encoder"
    tf.saved_model.save(Encoder(), str(folder))
    return folder


@pytest.mark.slow
def test_a_model_on_a_saved_model_is_promoted_and_predicts(saved_model, launch, cli, tmp_path):
    folder = shutil.copytree(saved_model, tmp_path / "encoder")
    result = launch(name="hub", embedder=folder, method="ces", trials=3)
    shutil.rmtree(folder)
    [prediction] = cli("predict", "hub", "I forgot my password", "--json")
    assert result.model.promoted
    assert prediction["ranking"][0]["label"] == "reset_password"


@pytest.mark.slow
def test_a_handle_is_downloaded(saved_model, tmp_path, monkeypatch):
    shutil.make_archive(str(tmp_path / "encoder"), "gztar", saved_model)
    monkeypatch.setenv("TFHUB_CACHE_DIR", str(tmp_path / "cache"))
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        embedder = open_embedder(f"http://127.0.0.1:{hub.server_port}/encoder.tar.gz")
        hub.shutdown()
    assert np.array_equal(embedder(["a b"]), open_embedder(str(saved_model))(["a b"]))


def test_without_the_extra_the_message_gives_the_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "tensorflow_hub", None)
    with pytest.raises(InputError, match=r"pip install '\.\[use\]'"):
        open_embedder("use")


@pytest.mark.slow
def test_tensorflow_is_imported_only_when_asked_for():
    code = (
        "import sys, oos_search.lifecycle.computing, oos_search.lifecycle.publishing,"
        "oos_search.search.context as b;"
        "b.open_embedder('all-MiniLM-L6-v2'); print('tensorflow' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
