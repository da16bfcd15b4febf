package analysis

// CacheDir returns the cache folder, which may not exist yet.
func (w *Workspace) CacheDir() string { return w.store.Cache.Dir() }

// CleanCache deletes the cache's entries, and nothing else in its folder. It returns the bytes that they took.
func (w *Workspace) CleanCache() (freed int64, err error) { return w.store.Cache.Clean() }
