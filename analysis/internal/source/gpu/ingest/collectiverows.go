package ingest

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"veloq-lsp/analysis/internal/source/gpu/tables"
)

// addCollectiveRows describes a collective by what its kernels and the layers of its call say.
func (r *recording) addCollectiveRows(c *collective) {
	members := slices.Clone(c.kernels)
	var layers []eventIndex // Innermost first.
	if c.call != none {
		members, layers = slices.Insert(members, 0, c.call), append(layers, c.call)
	}
	for layer := c.outer; layer != none; layer = r.enclosingCall(r.at(layer)) {
		layers = append(layers, layer)
	}
	args := collectiveArguments{r, slices.Concat(c.kernels, layers), layers}

	kind, pointToPoint := args.kind()
	row := tables.CollectiveRow{
		Collective: members[0], Tie: int32(c.tie), Kind: int32(kind), PointToPoint: pointToPoint,
		GroupName: r.texts.refer(args.text(tables.ArgGroup)), GroupRanks: r.texts.refer(args.text(tables.ArgGroupRanks)),
	}
	row.Size, row.GroupSize = args.sizes(kind)
	for _, i := range args.sources {
		row.Sequence = cmp.Or(row.Sequence, r.collectiveNumbers[i])
	}
	if kind == tables.Send || kind == tables.Receive {
		row.Peer = args.peer(r.process(r.at(members[0])).rank)
	}
	for _, row.Event = range members {
		r.collectives = append(r.collectives, row)
	}
}

// collectiveArguments finds each argument of a collective in the first of its events that has it.
type collectiveArguments struct {
	*recording
	sources []eventIndex // Its kernels, and then its layers.
	layers  []eventIndex
}

func (a collectiveArguments) text(arg tables.Arg) Text {
	for _, i := range a.sources {
		if text := a.signatures.arg(a.at(i).signature, arg); text != 0 {
			return text
		}
	}
	return 0
}

func (a collectiveArguments) number(arg tables.Arg) tables.Packed {
	number, err := strconv.ParseInt(a.texts.at(a.text(arg)).text, 10, 64)
	return tables.PackIf(number, err == nil && number >= 0)
}

// kind trusts a kernel's name last, and never that of NCCL's SendRecv, which serves for every kind.
func (a collectiveArguments) kind() (kind tables.CommKind, pointToPoint bool) {
	for _, i := range slices.Concat(a.layers, a.sources) {
		kind = cmp.Or(kind, a.at(i).kind)
	}
	if name := a.texts.at(a.at(a.sources[0]).name); kind == tables.UnknownKind {
		if strings.Contains(name.text, "SendRecv") {
			return kind, true
		}
		kind = name.kind
	}
	return kind, kind == tables.Send || kind == tables.Receive
}

// sizes returns the bytes that bandwidth is measured by, and the number of ranks in the group.
// Files before late 2023 state neither, but their input shapes tell.
func (a collectiveArguments) sizes(kind tables.CommKind) (bytes, groupSize tables.Packed) {
	if groupSize = a.number(tables.ArgGroupSize); groupSize.Value() == 0 {
		groupSize = a.groupSizeByShapes(kind)
	}
	elements, elementSize := a.number(tables.ArgInElements), tables.ElementType(a.texts.at(a.text(tables.ArgElementType)).text).Size()
	for _, layer := range a.layers {
		if inputs := a.tensorInputs(a.at(layer)); len(inputs) > 0 && (!elements.Present() || elementSize == 0) {
			input := inputs[0]
			if len(inputs) > 1 && a.takesOutputFirst(a.at(layer)) {
				input = inputs[1]
			}
			elements, elementSize = tables.Pack(input.elements), input.elementSize
		}
	}
	if gathered := a.number(tables.ArgOutElements); kind == tables.AllGather && gathered.Present() {
		elements = gathered
	} else if kind == tables.AllGather {
		elements = product(elements, groupSize)
	}
	return product(elements, tables.PackIf(elementSize, elementSize > 0)), groupSize
}

// product is absent if a factor is, or if it is too large to be the size of anything.
func product(a, b tables.Packed) tables.Packed {
	return tables.PackIf(a.Value()*b.Value(), a.Present() && b.Present() && float64(a.Value())*float64(b.Value()) < 1<<50)
}

// takesOutputFirst reports whether a layer is one of PyTorch's operators whose first tensor is their output.
func (a collectiveArguments) takesOutputFirst(layer *event) bool {
	return strings.HasPrefix(a.texts.at(layer.name).text, "c10d::")
}

// groupSizeByShapes returns the ratio of the output to the input of a gather, or its inverse for a scatter.
func (a collectiveArguments) groupSizeByShapes(kind tables.CommKind) tables.Packed {
	for _, layer := range a.layers {
		inputs := a.tensorInputs(a.at(layer))
		if len(inputs) < 2 || !a.takesOutputFirst(a.at(layer)) || kind != tables.AllGather && kind != tables.ReduceScatter {
			continue
		}
		whole, part := max(inputs[0].elements, inputs[1].elements), min(inputs[0].elements, inputs[1].elements)
		if part > 0 && whole%part == 0 {
			return tables.Pack(whole / part)
		}
	}
	return 0
}

type tensor struct{ elements, elementSize int64 }

// tensorInputs returns those of an event's inputs that are tensors of a known type.
func (a collectiveArguments) tensorInputs(e *event) (inputs []tensor) {
	shapes := tables.SplitList(a.texts.at(a.signatures.arg(e.signature, tables.ArgShapes)).text)
	types := tables.SplitList(a.texts.at(a.signatures.arg(e.signature, tables.ArgTypes)).text)
	for i := range min(len(shapes), len(types)) {
		dimensions := tables.Integers(shapes[i])
		elements := tables.PackIf(1, dimensions != nil || shapes[i] == "[]")
		for _, dimension := range dimensions {
			elements = product(elements, tables.PackIf(dimension, dimension >= 0))
		}
		if size := tables.ElementType(types[i]).Size(); size > 0 && elements.Present() {
			inputs = append(inputs, tensor{elements.Value(), size})
		}
	}
	return inputs
}

// peer returns the other rank of a send or a receive. In a group or a job of two, it need not be stated.
func (a collectiveArguments) peer(own tables.Packed) tables.Packed {
	if stated := a.number(tables.ArgPeer); stated.Present() || !own.Present() {
		return stated
	}
	members := tables.Integers(a.texts.at(a.text(tables.ArgGroupRanks)).text)
	if a.meta.WorldSize == 2 {
		members = []int64{0, 1}
	}
	if at := slices.Index(members, own.Value()); len(members) == 2 && at >= 0 {
		return tables.Pack(members[1-at])
	}
	return 0
}
