package analyze

var MaxGroups, BytesPerDuration, BatchEvents = &maxGroups, &bytesPerDuration, &batchEvents

var BatchesByStart = batchesByStart
