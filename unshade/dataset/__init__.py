"""Reading a folder that `curate export` wrote. Only `scenes` needs torch."""
