package determinism

import (
	"cmp"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"veloq-lsp/diagnostics"
)

func commandIndex(c *command) number { return c.index }

// classified reports whether it is known what a physical command is, and for which node.
func (c *command) classified() bool { return c.phase.known && c.path.known && c.node.known }

// checkCommands judges each command alone.
func (c *checker) checkCommands(e *execution, s scope) {
	if e.commands.empty() {
		c.report(noCommands.At(e.commands.key, "the execution has no physical command"))
	}
	if e.commands.whole {
		c.checkPositions(commandNumber, "command_index", e.commands.items, e.renumberSegments()...)
	}
	for _, command := range e.commands.items {
		c.checkWork(command)
		if command.computes(pathReplayed) || command.phase.is(phaseCompute) && s.covers(command.node) {
			c.checkParticipants(command, s)
		}
		if command.computes(pathEager) && s.covers(command.node) && command.graphs.set() && command.graphs.v > 0 {
			c.report(graphNodeCount.At(command.graphs.at, "an eager compute command is in no graph, so this must be null"))
		}
	}
	for _, segment := range e.segments.items {
		for _, command := range segment.commands.items {
			c.checkWork(command)
			c.checkParticipants(command, s)
		}
	}
}

// checkPositions holds the numbers of commands to their positions. If each number is there once, it is the commands
// that have moved, and renumbering them would make the evidence say that they ran in another order.
func (c *checker) checkPositions(code diagnostics.Code, key string, commands []*command, renumbering ...diagnostics.Edit) {
	d, misnumbered := c.misnumbering(code, key, pluck(commands, commandIndex), renumbering...)
	if !misnumbered {
		return
	}
	byIndex := func(a, b *command) int { return cmp.Compare(a.index.v, b.index.v) }
	moved := true
	for i, command := range slices.SortedFunc(slices.Values(commands), byIndex) {
		moved = moved && command.index.is(uint64(i))
	}
	if moved {
		d.Fixes = nil
		d = withSorting(c, d, "Sort the commands", commands, func(c *command) diagnostics.Span { return c.at }, byIndex)
	}
	c.report(d)
}

// renumberSegments returns the edits that keep segments with their commands when those are renumbered.
func (e *execution) renumberSegments() (edits []diagnostics.Edit) {
	positions := make(map[*command]int, len(e.commands.items))
	for i, command := range e.commands.items {
		positions[command] = i
	}
	for _, s := range e.segments.items {
		if i, ok := positions[s.physical]; ok && s.index.isNot(uint64(i)) {
			edits = append(edits, diagnostics.Edit{Span: s.index.at, Text: strconv.Itoa(i)})
		}
	}
	return edits
}

func (c *checker) checkWork(command *command) {
	if command.dispatches.is(0) && command.transfers.is(0) && command.waits.is(0) {
		c.report(emptyCommand.At(command.dispatches.at, "the command neither dispatches, transfers nor waits for anything"))
	}
	if command.waits.isNot(0) {
		c.checkWaiting(command)
	}
	if command.graphs.is(0) {
		c.report(graphNodeCount.At(command.graphs.at, "reusable_graph_node_count must be at least 1 where it is given"))
	}
}

// checkWaiting checks that a command which waits for a dependency does no node's work.
func (c *checker) checkWaiting(command *command) {
	var needs []string
	if command.phase.isNot(phaseDynamicBinding) {
		needs = append(needs, "the phase "+phaseDynamicBinding)
	}
	if command.form.isNot(formScalar) {
		needs = append(needs, "the batching form "+formScalar)
	}
	if command.node.set() {
		needs = append(needs, "no node")
	}
	if command.participants.isNot(0) {
		needs = append(needs, "0 participants")
	}
	if needs != nil {
		c.report(waitingCommand.At(command.waits.at, "a command that waits must have %s", strings.Join(needs, ", ")))
	}
}

func (c *checker) checkParticipants(command *command, s scope) {
	if command.participants.differs(s.participants) {
		c.report(participantCount.At(command.participants.at, "participant_count is %d, but the case has %d", command.participants.v, s.participants.v).
			WithRelated(related(s.participants.at, "the case's participants")))
	}
}

// checkPaths holds the commands against the execution's mode.
func (c *checker) checkPaths(e *execution, s scope) {
	switch {
	case e.mode.is(modeEager):
		if len(e.segments.items) > 0 {
			c.report(eagerHasReplay.At(e.segments.key, "an eager execution cannot have replayed segments"))
		}
		for _, command := range e.commands.items {
			if command.computes(pathReplayed) {
				c.report(eagerHasReplay.At(command.path.at, "an eager execution cannot replay a compute command"))
			}
		}
	case e.mode.is(modeReplay):
		if e.segments.empty() {
			c.report(replayWithoutSegments.At(e.segments.key, "a replay needs at least one replayed segment"))
		}
		if !e.boundaries.complete(text.set) {
			return
		}
		boundaries := e.boundarySet()
		for _, command := range e.commands.items {
			if command.computes(pathEager) && s.covers(command.node) && !boundaries[command.node.v] {
				c.report(undeclaredEager.At(command.path.at, "%s ran eagerly in a replay, but is no declared boundary", command.node.v).
					WithRelated(related(e.boundaries.key, "the declared boundaries")))
			}
		}
	}
}

func (c *checker) checkSegments(e *execution) {
	segmented := map[*command]bool{}
	for i, s := range e.segments.items {
		if i > 0 {
			if last := e.segments.items[i-1].index; last.known && s.index.known && s.index.v <= last.v {
				c.report(segmentOrder.At(s.index.at, "physical_command_index must ascend, but %d follows %d", s.index.v, last.v))
			}
		}
		if e.program.set() && s.program.differs(e.program) {
			c.report(segmentProgram.At(s.program.at, "the segment is of another program than its execution").
				WithRelated(related(e.program.at, "the execution's program")))
		}
		if s.commands.empty() {
			c.report(logicalOrdinal.At(s.commands.key, "the segment has no logical command"))
		} else if s.commands.whole {
			c.checkPositions(logicalOrdinal, "logical_command_ordinal", s.commands.items)
		}
		segmented[s.physical] = true
		switch {
		case !s.index.known || !e.commands.whole:
		case s.physical == nil:
			c.report(segmentCommand.At(s.index.at, "there is no physical command %d", s.index.v))
		case s.physical.phase.isNot(phaseCompute) || s.physical.path.isNot(pathReplayed):
			c.report(segmentCommand.At(s.index.at, "physical command %d is not a replayed compute command", s.index.v))
		default:
			c.checkExpansion(s)
		}
	}
	if !e.segments.complete(func(s *segment) bool { return s.index.known }) {
		return
	}
	for _, command := range e.commands.items {
		if command.computes(pathReplayed) && !segmented[command] {
			c.report(segmentCommand.At(command.path.at, "no segment says what this command replayed"))
		}
	}
}

// checkExpansion holds a segment's logical commands against its physical one.
func (c *checker) checkExpansion(s *segment) {
	if !s.commands.whole || s.commands.empty() {
		return
	}
	if first := s.commands.items[0].node; s.physical.node.differs(first) {
		c.report(segmentFirstNode.At(s.physical.node.at, "a replayed command must name its segment's first node, %s", first.v).
			WithRelated(related(first.at, "the first logical command")))
	}
	if !s.physical.graphs.known || !s.commands.complete(func(c *command) bool { return c.graphs.known }) {
		return
	}
	sum := new(big.Int) // Each count alone may fill 64 bits.
	for _, command := range s.commands.items {
		sum.Add(sum, new(big.Int).SetUint64(command.graphs.v))
	}
	if !sum.IsUint64() || s.physical.graphs.isNot(sum.Uint64()) {
		c.report(segmentGraphSum.At(s.physical.graphs.at, "the segment's logical commands have %s graph nodes in all", sum).
			WithRelated(related(s.commands.key, "the logical commands")))
	}
}

// checkAttribution checks that each target node ran once, and each boundary eagerly.
func (c *checker) checkAttribution(e *execution, s scope) {
	ran := map[string]diagnostics.Span{}
	attribute := func(node text) {
		if first, again := ran[node.v]; again {
			c.report(attributedTwice.At(node.at, "%s is attributed twice", node.v).WithRelated(related(first, "its first command")))
		} else {
			ran[node.v] = node.at
		}
	}
	eager, replayed := map[string]int{}, map[string]bool{}
	for _, command := range e.commands.items {
		switch {
		case command.computes(pathReplayed):
			replayed[command.node.v] = true
		case command.computes(pathEager):
			eager[command.node.v]++
			if s.covers(command.node) {
				attribute(command.node)
			}
		}
	}
	for _, segment := range e.segments.items {
		for _, command := range segment.commands.items {
			replayed[command.node.v] = true
			if s.covers(command.node) {
				attribute(command.node)
			}
			c.checkTargeted(command.node, s)
		}
	}

	named := func(s *segment) bool { return s.commands.complete(func(c *command) bool { return c.node.known }) }
	if !e.commands.complete((*command).classified) || !e.segments.complete(named) {
		return
	}
	if nodes := lacking(s, ran); len(nodes) > 0 {
		c.report(notAttributed.At(e.commands.key, "no compute command ran %s", some(nodes)))
	}
	for _, node := range e.boundaries.items {
		switch {
		case !node.known:
		case replayed[node.v]:
			c.report(boundaryNotEager.At(node.at, "the boundary %s was replayed", node.v))
		case eager[node.v] != 1:
			c.report(boundaryNotEager.At(node.at, "the boundary %s has %d eager compute commands, not 1", node.v, eager[node.v]))
		}
	}
}

func (c *checker) checkTargeted(node text, s scope) {
	if s.excludes(node) {
		c.report(unknownNode.At(node.at, "%s is in no coverage target", node.v))
	}
}
