package evidence

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
)

// A GradientContract lists the parameters of a model, and says which should have a gradient.
type GradientContract struct {
	Place
	Digest   string     `json:"manifest_sha256"`
	Expected []Expected `json:"expected"`
	Families []Family   `json:"families"`
}

// Expected is one parameter of a contract.
type Expected struct {
	Place
	Parameter
	Family string `json:"family"`
}

// A Family is a group of parameters with one expectation.
type Family struct {
	Place
	Name        string      `json:"family"`
	Expectation Expectation `json:"expectation"`
	MinPresent  uint64      `json:"min_present"`
}

// ComputeDigest returns what Digest should be. It covers the parameters in their order, but not the families.
func (c *GradientContract) ComputeDigest() string {
	message := []byte("candle-graph/gradient-manifest/1\x00")
	for _, e := range c.Expected {
		for _, text := range []string{e.Root, e.Key, e.Family} {
			message = append(binary.LittleEndian.AppendUint64(message, uint64(len(text))), text...)
		}
	}
	return fmt.Sprintf("sha256:%x", sha256.Sum256(message))
}

// A contractFlaw is the first thing that is wrong with a contract.
type contractFlaw struct {
	object  Place
	member  string
	message string
}

// flaw returns nil for a valid contract.
func (c *GradientContract) flaw() *contractFlaw {
	at := func(object Place, member, format string, args ...any) *contractFlaw {
		return &contractFlaw{object, member, fmt.Sprintf(format, args...)}
	}
	switch {
	case len(c.Expected) == 0:
		return at(c.Place, "expected", "gradient manifest must not be empty")
	case len(c.Families) == 0:
		return at(c.Place, "families", "gradient families must not be empty")
	case c.Digest != c.ComputeDigest():
		return at(c.Place, "manifest_sha256", "gradient manifest SHA-256 does not match its ordered parameter manifest")
	}
	listed, members := set[Parameter]{}, map[string][]Expected{}
	for _, e := range c.Expected {
		if blank(e.Root) || blank(e.Key) || blank(e.Family) {
			return at(e.Place, "", "gradient manifest root, key, and family must not be empty")
		}
		if listed.again(e.Parameter) {
			return at(e.Place, "", "gradient manifest declares %s more than once", e.quoted())
		}
		members[e.Family] = append(members[e.Family], e)
	}
	declared := set[string]{}
	for _, f := range c.Families {
		switch name, size := quote(f.Name), uint64(len(members[f.Name])); {
		case blank(f.Name):
			return at(f.Place, "family", "gradient family name must not be empty")
		case declared.again(f.Name):
			return at(f.Place, "family", "gradient family %s is declared more than once", name)
		case size == 0:
			return at(f.Place, "family", "gradient family %s has no manifest members", name)
		case f.Expectation == Inactive && f.MinPresent != 0:
			return at(f.Place, "min_present", "inactive gradient family %s must have min_present=0", name)
		case f.Expectation != Inactive && (f.MinPresent == 0 || f.MinPresent > size):
			return at(f.Place, "min_present", "active or data-conditional gradient family %s needs min_present in 1..=%d", name, size)
		}
	}
	for _, name := range sortedKeys(members) {
		if !declared[name] {
			return at(members[name][0].Place, "family", "gradient manifest family %s has no family contract", quote(name))
		}
	}
	return nil
}

func (p Parameter) quoted() string { return "(" + quote(p.Root) + ", " + quote(p.Key) + ")" }

// A Tally is what was observed of one family.
type Tally struct {
	Family
	Members int
	Seen    []*Gradient   // The first record of each member that has one.
	States  map[State]int // Of those.
}

// Attached is the number of members that the backward pass reached.
func (t *Tally) Attached() int { return len(t.Seen) - t.States[Missing] }

// Short reports whether too few members have a gradient. A data-conditional family may also have none.
func (t *Tally) Short() bool {
	present := uint64(t.States[Present])
	return present < t.MinPresent && (t.Expectation == Active || t.Expectation == DataConditional && present > 0)
}

// Leaks reports whether a family that should be frozen is not.
func (t *Tally) Leaks() bool { return t.Expectation == Inactive && t.Attached() > 0 }

// Tally counts the gradients of each family, in the contract's order.
func (c *GradientContract) Tally(gradients []Gradient) []*Tally {
	first := map[Parameter]*Gradient{}
	for i := len(gradients) - 1; i >= 0; i-- {
		first[gradients[i].Parameter] = &gradients[i]
	}
	var tallies []*Tally
	byName := map[string]*Tally{}
	for _, family := range c.Families {
		if byName[family.Name] == nil {
			byName[family.Name] = &Tally{Family: family, States: map[State]int{}}
			tallies = append(tallies, byName[family.Name])
		}
	}
	for _, e := range c.Expected {
		if t := byName[e.Family]; t != nil {
			t.Members++
			if g := first[e.Parameter]; g != nil {
				t.Seen = append(t.Seen, g)
				t.States[g.State]++
			}
		}
	}
	return tallies
}

// Membership returns the family of each parameter. One that the contract fails to declare has only its name.
// The contract may be nil.
func (c *GradientContract) Membership() map[Parameter]Family {
	if c == nil {
		return nil
	}
	byName := map[string]Family{}
	for _, family := range c.Families {
		byName[family.Name] = family
	}
	families := make(map[Parameter]Family, len(c.Expected))
	for _, e := range c.Expected {
		family := byName[e.Family]
		family.Name = e.Family
		families[e.Parameter] = family
	}
	return families
}
