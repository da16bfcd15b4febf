package plan

import (
	"veloq-lsp/diagnostics"
	"veloq-lsp/internal/explain"
)

// codes are those of reading a manifest. The resolver has its own.
var codes explain.Catalog

var (
	badSyntax = codes.Add(diagnostics.Error, "plan.document.syntax",
		"The text is not valid YAML or JSON.",
		"The rest of the document is still checked. An expression that starts with `!` needs quotes.")
	unknownField = codes.Add(diagnostics.Error, "plan.document.unknown-field",
		"A key is not one of those that its mapping takes.",
		"The hint lists the keys that are. `veloq-lsp schema plan` prints them all. In a catalog that Ferrum exported this is only a warning, one for each key, since Ferrum adds fields without changing a version.")
	missingField = codes.Add(diagnostics.Error, "plan.document.missing-field",
		"A key that has no default is missing.",
		"Add it. A catalog that Ferrum exported gets no defaults at all.")
	badType = codes.Add(diagnostics.Error, "plan.document.type",
		"A value has the wrong shape, or is not one of its key's choices.",
		"Hover over the key to see what it takes. A choice that has data is a mapping with one key: `{paged: 64KiB}`.")
	tooLarge = codes.Add(diagnostics.Error, "plan.document.too-large",
		"The document, its includes or its repeated blocks are past a limit.",
		"Repeated blocks may expand to 2,000,000 YAML values in all, which is about 40,000 nodes, and a document may include 256 files. Check the `count`.")
	includeNotFound = codes.Add(diagnostics.Error, "plan.include.not-found",
		"An included catalog cannot be read.",
		"The path is relative to the file that includes it. It names a local `*.veloq-catalog.yaml`, or a catalog that Ferrum exported as JSON. `builtin:cuda` and `builtin:metal` name the catalogs that come with the program.")
	includeCycle = codes.Add(diagnostics.Error, "plan.include.cycle",
		"A catalog includes itself, directly or not.",
		"Move what the files share into one that includes none of them.")
	expressionSyntax = codes.Add(diagnostics.Error, "plan.expression.syntax",
		"An expression cannot be read.",
		"Expressions have whole numbers, sizes such as `80GB` or `79.6GiB`, names, Go's arithmetic, comparison and logical operators, and `min`, `max`, `align`, `ceil_div`, `if` and `assumed`. In an id they stand inside `$(...)`. Inside `[...]` or `{...}`, one with a comma needs quotes.")
	unknownName = codes.Add(diagnostics.Error, "plan.expression.unknown-name",
		"An expression uses a name that has no value there.",
		"Names are the earlier `vars` of the same file and the index of a repeated block. An estimator also sees its earlier `let` entries, and its operation's attributes and dimension symbols.")
	outOfRange = codes.Add(diagnostics.Error, "plan.expression.range",
		"An expression is negative, too large or no number, or divides by zero.",
		"Arithmetic is exact, within 64 bits. A part of an expression may be negative, but a size, a count or the index in an id may not.")
	unmetRequirement = codes.Add(diagnostics.Error, "plan.expression.unmet",
		"The vars do not meet a condition under `require`.",
		"In a manifest that `init` wrote, `tp` must divide the attention heads, and must divide the KV heads or be a multiple of them. Choose a value that meets every condition.")
	invalidID = codes.Add(diagnostics.Error, "plan.id.invalid",
		"An id is empty, too long, or has a character that ids cannot.",
		"An id has 1 to 160 letters, digits and any of `. _ : / -`, once each `$(...)` is expanded.")
	invalidVersion = codes.Add(diagnostics.Error, "plan.version.invalid",
		"A version is not a major and a minor number.",
		"Write `\"2.0\"` or `{major: 2, minor: 0}`. Both are at most 65535, and the major is not 0.")
	invalidFingerprint = codes.Add(diagnostics.Error, "plan.fingerprint.invalid",
		"A fingerprint is not a SHA-256, or not the one of its contract.",
		"A fingerprint is 64 lowercase hex digits. In a manifest it can be left out.")
	invalidProfile = codes.Add(diagnostics.Error, "plan.storage.invalid-profile",
		"A storage profile cannot exist, or a requirement accepts none.",
		"A block size is a power of two, and a paged view needs a block allocator with the same size. `contiguous` and `{paged: 64KiB}` are valid.")
	invalidTensor = codes.Add(diagnostics.Error, "plan.tensor.invalid",
		"A tensor's dimensions and layout do not agree.",
		"Extents, strides and blocks are above 0, with one per axis. `axis_order` is a permutation. Padding is `exact` if the blocks divide the dimensions, and else the smallest `zero_fill` that they do divide.")
)
