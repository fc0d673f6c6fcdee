"""Ranges for PyTorch. The probe runs all these files in one private module, and calls `install`.

So they import each other only for the type checker, and no two may give a name different meanings.
They can run before the standard library is importable, so their top levels use only built-in
modules. None imports a part of PyTorch: each is hooked once the program has imported it.

torch.compile meets a wrapper in two ways. It inlines one that compiled code calls: so each first
asks `is_traced()`, and then only calls the original, touching no global (Dynamo would try to import
this module). And it would compile one that runs between graphs: so all code here is marked to skip.
"""
