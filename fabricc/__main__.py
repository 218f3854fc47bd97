from fabricc.cli import start

start()
