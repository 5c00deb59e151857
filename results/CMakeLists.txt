add_folder(results RECURSE USES core/process PUBLIC SQLiteCpp)
