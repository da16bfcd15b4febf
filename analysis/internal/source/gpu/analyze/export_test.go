package analyze

var MaxGroups, BytesPerDuration = &maxGroups, &bytesPerDuration
