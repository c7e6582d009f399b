"""Stands for a framework that starts a thread when it is imported."""

import threading

worker = threading.Thread(target=threading.Event().wait, daemon=True)
worker.start()
