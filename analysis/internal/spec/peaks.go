package spec

import (
	"fmt"
	"maps"
	"slices"

	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/syntax"
)

var peaksField = schema.Field{
	Name: "peaks", Kind: schema.Record, Fields: peakFields(),
	Doc: "The peaks of one device, for `roofline`. They override those that are built in, and give percentages for a device that is not known.",
}

func peakFields() (fields []schema.Field) {
	for _, key := range source.PeakKeys {
		fields = append(fields, schema.Field{Name: key.Value, Doc: key.Doc})
	}
	return fields
}

func (s *spec) readPeaks() {
	section, ok := s.top[peaksField.Name]
	if !ok {
		return
	}
	sound := s.check(section.Pair, peaksField)
	s.peaks = map[string]float64{}
	for _, pair := range section.Value.Pairs {
		if _, known := schema.Find(peaksField.Fields, pair.Key.Text); !known || pair.Value.Kind != syntax.Scalar {
			continue // The check has reported it.
		}
		peak, err := source.ParsePeak(pair.Key.Text, pair.Value.Text)
		if err != nil {
			s.report(invalidValue.At(pair.Value.Span, "%v", err))
			sound = false
		}
		s.peaks[pair.Key.Text] = peak
	}
	if !sound {
		s.unsound = s.errorAt(section.Pair)
	}
}

// peakItems returns the spec's peaks as a command line gives them.
func (s *spec) peakItems() (items []string) {
	for _, key := range slices.Sorted(maps.Keys(s.peaks)) {
		items = append(items, fmt.Sprintf("%s=%g", key, s.peaks[key]))
	}
	return items
}
