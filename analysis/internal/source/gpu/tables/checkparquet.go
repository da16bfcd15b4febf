package tables

import (
	"encoding/binary"
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/klauspost/compress/snappy"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// Readers of Parquet allocate what a file says that they will need, and follow it to other files. So a stranger's table
// must keep to the small part of the format that Write uses, and every size that it states must be possible.

// largestFooter is several times that of the largest table that fits in memory.
const largestFooter = 4 << 20

var errForeignParquet = errors.New("the table is not one that this program writes")

// openUntrusted opens a table once its structure has passed. It decodes no values.
func openUntrusted(dir, name string, schema *parquet.Schema, memory int64) (*Columns, error) {
	if err := checkFooterSize(filepath.Join(dir, name)); err != nil {
		return nil, err
	}
	c, err := OpenColumns(dir, name)
	if err != nil {
		return nil, err
	}
	if !c.hasPlainStructure(schema, memory) {
		return nil, errors.Join(errForeignParquet, c.Close())
	}
	return c, nil
}

func checkFooterSize(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	var end struct {
		FooterSize uint32
		Magic      [4]byte
	}
	if _, err := file.Seek(-int64(binary.Size(end)), io.SeekEnd); err != nil {
		return err
	}
	if err := binary.Read(file, binary.LittleEndian, &end); err != nil {
		return err
	}
	if end.FooterSize > largestFooter || string(end.Magic[:]) != "PAR1" {
		return errForeignParquet
	}
	return nil
}

func (c *Columns) hasPlainStructure(schema *parquet.Schema, memory int64) bool {
	footer, leaves := c.table.Metadata(), c.table.Root().Columns()
	if !parquet.EqualNodes(c.table.Schema(), schema) || len(footer.KeyValueMetadata) > 0 {
		return false
	}
	checker := pageChecker{inflatable: memory / 2}
	rows, unread := footer.NumRows, c.table.Size()
	var pages []byte
	for _, group := range footer.RowGroups {
		if rows -= group.NumRows; group.NumRows < 0 || group.NumRows > rowGroup || len(group.Columns) != len(leaves) {
			return false
		}
		for i, chunk := range group.Columns {
			about := chunk.MetaData
			size := about.TotalCompressedSize
			if chunk.FilePath != "" || about.BloomFilterOffset != 0 || about.IndexPageOffset != 0 || about.NumValues != group.NumRows ||
				about.Type != *leaves[i].Type().PhysicalType() || size < 0 || size > min(unread, memory/2) {
				return false
			}
			start := about.DataPageOffset
			if about.DictionaryPageOffset != 0 {
				start = about.DictionaryPageOffset
			}
			if unread -= size; int64(cap(pages)) < size {
				pages = make([]byte, size)
			}
			if _, err := c.file.ReadAt(pages[:size], start); err != nil || !checker.passesChunk(pages[:size], &about, about.DataPageOffset-start) {
				return false
			}
		}
	}
	return rows == 0
}

// A pageChecker checks the pages of one table.
type pageChecker struct {
	inflatable int64 // The bytes that the rest of its compressed pages may grow to.
	inflated   []byte
}

// passesChunk checks the pages of one column of one row group. Its values are said to start at dataOffset.
func (p *pageChecker) passesChunk(pages []byte, about *format.ColumnMetaData, dataOffset int64) bool {
	left, size := about.NumValues, int64(len(pages))
	for len(pages) > 0 {
		var header format.PageHeader
		reader := new(thrift.CompactProtocol).NewReaderFromBytes(pages)
		if thrift.NewDecoder(reader).Decode(&header) != nil {
			return false
		}
		offset := size - int64(len(pages))
		if pages = pages[reader.BytesRead():]; header.CompressedPageSize < 0 || int(header.CompressedPageSize) > len(pages) {
			return false
		}
		body, ok := p.inflate(pages[:header.CompressedPageSize], about.Codec, header.UncompressedPageSize)
		pages = pages[header.CompressedPageSize:]

		dictionary, data := header.DictionaryPageHeader.V, header.DataPageHeaderV2.V
		switch {
		case !ok:
			return false
		case header.Type == format.DictionaryPage && header.DictionaryPageHeader.Valid && offset == 0:
			ok = dictionary.Encoding == format.Plain && 0 <= dictionary.NumValues && int(dictionary.NumValues) <= len(body)
		case header.Type == format.DataPageV2 && header.DataPageHeaderV2.Valid && (left < about.NumValues || offset == dataOffset):
			count := int64(data.NumValues)
			left -= count
			ok = count > 0 && left >= 0 && data.NumNulls == 0 && data.DefinitionLevelsByteLength == 0 && data.RepetitionLevelsByteLength == 0 &&
				(about.Codec == format.Uncompressed || !data.IsCompressed.Valid || data.IsCompressed.V) && holdsValues(body, data.Encoding, uint64(count))
		default:
			return false
		}
		if !ok {
			return false
		}
	}
	return left == 0
}

// inflate returns the content of a page, if it has the stated size.
func (p *pageChecker) inflate(body []byte, codec format.CompressionCodec, size int32) ([]byte, bool) {
	if codec != format.Snappy {
		return body, codec == format.Uncompressed && int(size) == len(body)
	}
	stated, err := snappy.DecodedLen(body)
	if p.inflatable -= int64(stated); err != nil || stated != int(size) || p.inflatable < 0 {
		return nil, false
	}
	p.inflated, err = snappy.Decode(p.inflated[:cap(p.inflated)], body)
	return p.inflated, err == nil
}

// holdsValues reports whether a page decodes to no more than about count values. A few bytes of some encodings can stand for billions.
func holdsValues(body []byte, encoding format.Encoding, count uint64) bool {
	next := func() uint64 {
		value, size := binary.Uvarint(body)
		if size <= 0 {
			body = nil
			return 0
		}
		body = body[size:]
		return value
	}
	switch encoding {
	case format.Plain:
		return true
	case format.DeltaBinaryPacked, format.DeltaLengthByteArray:
		const largestBlock = 1 << 16
		blockSize, miniBlocks, values := next(), next(), next()
		return blockSize <= largestBlock && 0 < miniBlocks && miniBlocks <= blockSize && values == count
	case format.RLEDictionary:
		if len(body) == 0 || body[0] > 32 {
			return false
		}
		const group = 8 // Packed values come in groups, and the last one is padded.
		bits := uint64(body[0])
		body = body[1:]
		for room := count + group - 1; len(body) > 0; {
			run := next()
			values, size := run/2, (bits+7)/8
			if isPacked := run%2 == 1; isPacked && values <= room {
				values, size = values*group, values*bits
			}
			if values > room || size > uint64(len(body)) {
				return false
			}
			room, body = room-values, body[size:]
		}
		return true
	}
	return false
}
