"""Each flaw is found on its own line, and its safe form is left alone."""

import pytest

from agentlab.course.lab14.roles.analysis import Code, analyse

# Imports, the flawed body of `def f(x, db)` with `#!` on the line to cite, and a safe body.
SECURITY = [
    ("", "eval(x) #!", "ast.literal_eval(x)"),
    ("", "exec('y = ' + x) #!", "db.exec(x)"),
    ("import builtins", "builtins.eval(x) #!", "db.eval()"),
    ("", "run = eval\nrun(x) #!", "eval = db.parse\neval(x)"),
    ("import os", "os.system('ls ' + x) #!", "os.system('ls')"),
    ("import os as o, shlex", "o.popen(f'ls {x}') #!", "o.popen(f'ls {shlex.quote(x)}')"),
    ("from os import system as sh", "sh(x) #!", "db.system(x)"),
    ("from os import *", "system(x) #!", "getcwd()"),
    ("", "__import__('os').system(x) #!", "__import__('os').getcwd()"),
    ("import os", "getattr(os, 'system')(x) #!", "os = db\nos.system(x)"),
    ("import os", "c = 'ls'\nif db:\n    c = x\nos.system(c) #!", "c = x\nc = 'ls'\nos.system(c)"),
    ("import os", "c = 'ls'\nwhile db:\n    os.system(c) #!\n    c = x", "os.getenv(x)"),
    ("import subprocess as sp", "sp.run(x, shell=True) #!", "sp.run(['ls', x], shell=False)"),
    ("from subprocess import call", "call(['sh', '-c', x]) #!", "call(['sh', '-c', 'ls', x])"),
    ("", "db.execute(f'SELECT a FROM t WHERE b = {x}') #!", "db.execute('SELECT ?', (x,))"),
    ("", "db.execute('DELETE FROM t WHERE b = %s' % x) #!", "db.execute('DELETE %s', [x])"),
    ("", "q = 'DROP TABLE {}'.format(x) #!\ndb.execute(q)", "db.execute(f'SELECT {int(x)}')"),
    ("", "return 'select * from t where a = ' + x #!", "return f'Select a file from {x}'"),
    (
        "TABLE = 't'",
        "q = 'SELECT a FROM t'\nq += f' ORDER BY {x}' #!\ndb.execute(q + ' LIMIT 1')",
        "marks = ','.join('?' * len(x))\ndb.execute(f'SELECT a FROM {TABLE} IN ({marks})', x)",
    ),
    (
        "",
        "w = []\nw.append(x)\ndb.execute('SELECT a FROM t WHERE ' + ' AND '.join(w)) #!",
        "w = []\nw.append('a = ?')\ndb.execute('SELECT a FROM t WHERE ' + ' AND '.join(w), x)",
    ),
    ("from sqlalchemy import text", "text(f'a = {x}') #!", "text('a = :x')"),
    ("import pickle as p", "p.loads(x) #!", "p.dumps(x)"),
    ("from marshal import loads", "loads(x) #!", "from json import loads\nloads(x)"),
    ("import yaml", "yaml.load(x) #!", "yaml.safe_load(x)"),
    ("import yaml", "yaml.load(x, yaml.Loader) #!", "yaml.load(x, Loader=yaml.SafeLoader)"),
    ("from yaml import load, CSafeLoader as L", "load(x, db) #!", "load(x, L)"),
    ("import torch", "torch.load(x) #!", "torch.load(x, weights_only=True)"),
    ("import numpy as np", "np.load(x, allow_pickle=True) #!", "np.load(x)"),
    ("import xml.etree.ElementTree as ET", "ET.fromstring(x) #!", "ET.tostring(x)"),
    ("import hashlib", "hashlib.md5(x) #!", "hashlib.md5(x, usedforsecurity=False)"),
    ("import hashlib", "hashlib.new('SHA1') #!", "hashlib.new('sha256')"),
    ("import requests as r", "r.get(x, verify=False, timeout=1) #!", "r.get(x, timeout=1)"),
    ("import requests", "requests.get(x, timeout=None) #!", "requests.get(x, **db)"),
    ("import subprocess", "subprocess.run(x, shell=db) #!", "db.start(x, shell='zsh')"),
    ("", "db.extra(select={'a': f'b = {x}'}) #!", "db.extra(where=['b = %s'], params=[f'{x}'])"),
    ("import tempfile", "tempfile.mktemp() #!", "tempfile.mkstemp()"),
    ("import os", "os.chmod(x, 0o777) #!", "os.chmod(x, 0o644)"),
    ("import jinja2", "jinja2.Environment() #!", "jinja2.Environment(autoescape=True)"),
    ("from flask import render_template_string as r", "r(f'<p>{x}') #!", "r('{{ a }}', a=x)"),
    ("import flask\nweb = flask.Flask('a')", "web.run(debug=True) #!", "web.run()"),
    (
        "import tarfile",
        "with tarfile.open(x) as t:\n    t.extractall() #!",
        "with tarfile.open(x) as t:\n    t.extractall(filter='data')",
    ),
    ("", "password = 'hunter2!' #!", "password = x"),
]
PERFORMANCE = [
    ("", "s = ''\nfor a in x:\n    s += a #!", "n = 0\nfor a in x:\n    n += a"),
    ("", "s = []\nfor a in x:\n    s = s + [a] #!", "for a in x:\n    s = ''\n    s += a"),
    (
        "",
        "s = []\nfor a in x:\n    if a not in s: #!\n        s.append(a)",
        "s = set()\nfor a in x:\n    if a not in s:\n        s.add(a)",
    ),
    ("", "while x:\n    x.pop(0) #!", "x.pop(0)"),
    (
        "",
        "for a in x:\n    db.execute('SELECT ?', a) #!",
        "for a in db.execute('SELECT 1'):\n    a",
    ),
    ("import re", "[re.compile('a') for a in x] #!", "[re.compile(a) for a in x]"),
    ("", "sorted(x)[0] #!", "sorted(x)[1]"),
    ("import time", "async def g():\n    time.sleep(1) #!", "time.sleep(1)"),
    ("", "return f(x - 1) + f(x - 2) #!", "return f(x - 1) + 1"),
    (
        "",
        "for a in x:\n    for b in db: #!\n        if a.id == b.id:\n            yield a",
        "for a in x:\n    for b in a.parts:\n        if a.id == b.id:\n            yield a",
    ),
]
STYLE = [
    ("", "try:\n    x()\nexcept: #!\n    pass", "try:\n    x()\nexcept:\n    raise"),
    ("", "def g(seen=[]): #!\n    pass", "def g(seen=()):\n    pass"),
    ("", "x == None #!", "x is None"),
    ("", "x is 'a' #!", "x == 'a'"),
    ("", "def getName(): #!\n    pass", "class A(B):\n    def setUp(self):\n        pass"),
    ("", "list = x #!", "items = x"),
]
PAIRS = [
    pytest.param(area, *pair, id=pair[1][:50])
    for area, pairs in {"security": SECURITY, "performance": PERFORMANCE, "style": STYLE}.items()
    for pair in pairs
]


def serious(text, area):
    return [flaw for flaw in analyse(Code(text), area) if flaw.severity != "low"]


def module(imports, body):
    return f"{imports}\ndef f(x, db):\n    " + body.replace("\n", "\n    ")


@pytest.mark.parametrize(("area", "imports", "flawed", "safe"), PAIRS)
def test_a_flaw_is_told_from_its_safe_form(area, imports, flawed, safe):
    text = module(imports, flawed)
    (flaw,) = serious(text, area)
    cited = text.split("\n")[flaw.line - 1]
    assert cited.endswith("#!")
    assert flaw.quote and flaw.quote in cited
    assert serious(module(imports, safe), area) == []


def test_comments_and_strings_are_not_code():
    assert serious('# eval(x)\nnote = "os.system(x); pickle.loads(x)"', "security") == []


def test_a_secret_is_not_copied_into_its_finding():
    (flaw,) = serious("API_KEY = 'abc123def456'", "security")
    assert "abc123" not in repr(flaw)


def test_an_import_is_unused_only_in_a_whole_file():
    assert [flaw.line for flaw in serious("import os\nimport re\nre.escape", "style")] == [1]
    assert analyse(Code("import os", is_excerpt=True), "style") == []
