package nsys

import (
	"context"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/vfs/readervfs"
)

// A database is a stranger's SQLite file. It is only ever scanned, one ordinary table at a time, so none of the SQL that
// it holds is run: no view, trigger, virtual table, generated column or index on an expression.
type database struct {
	conn *sqlite3.Conn
	// isTable says of each table or view, by its name in upper case, whether it is an ordinary table.
	isTable map[string]bool
	// refused lists the views and virtual tables that were asked for.
	refused []string
	// budget is how many more bytes of rows the file can hold. Pages that refer to each other could yield rows for ever.
	budget int64
}

const (
	maxMemory = 256 << 20 // For SQLite itself.
	maxText   = 1 << 20   // A longer text is no name, and reads as empty.
	minRow    = 4         // The bytes that the smallest row takes in a file.
)

// withDatabase opens a file, and calls use with it. It tells progress what share of the file has been read.
func withDatabase(ctx context.Context, path string, progress func(share float64), use func(*database) error) (err error) {
	file, err := openPages(path, progress)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := checkLength(file); err != nil {
		return err
	}
	// Through this file system SQLite can neither write nor lock, and sees no journal beside the file.
	name := rand.Text()
	readervfs.Create(name, file)
	defer readervfs.Delete(name)

	defer func() {
		// The library panics when it reaches its limit of memory, and has no exported value for that.
		if cause := recover(); fmt.Sprint(cause) == "sqlite3: out of memory" {
			err = damaged("SQLite needs more memory for it than for any export")
		} else if cause != nil {
			panic(cause)
		}
	}()
	conn, err := sqlite3.OpenContext(sqlite3.WithMaxMemory(ctx, maxMemory), "file:"+name+"?vfs=reader&mode=ro&immutable=1")
	if err == nil {
		defer conn.Close()
		conn.SetInterrupt(ctx)
		db := &database{conn: conn, isTable: map[string]bool{}, budget: 2 * file.size} // UTF-16 can grow by half as UTF-8.
		if err = db.readSchema(); err == nil {
			err = use(db)
		}
	}
	if _, ofSQLite := errors.AsType[sqlite3.ErrorCode](err); ofSQLite {
		if file.failure != nil {
			return file.failure
		}
		return damaged("SQLite cannot read it: %s", strings.TrimPrefix(err.Error(), "sqlite3: "))
	}
	return err
}

// checkLength compares a file's length with the one that its header states, so that the commonest damage is called by its name.
func checkLength(file *pageReader) error {
	header := make([]byte, 100)
	if file.size < int64(len(header)) {
		return damaged("it is cut short, within its header")
	}
	if _, err := file.ReadAt(header, 0); err != nil {
		return err
	}
	pageSize, pages := int64(binary.BigEndian.Uint16(header[16:])), int64(binary.BigEndian.Uint32(header[28:]))
	if pageSize == 1 {
		pageSize = 1 << 16
	}
	countIsCurrent := string(header[24:28]) == string(header[92:96])
	if countIsCurrent && file.size < pageSize*pages {
		return damaged("it is cut short: it has %d of its %d bytes", file.size, pageSize*pages)
	}
	return nil
}

func (db *database) readSchema() error {
	for option, value := range map[sqlite3.DBConfig]bool{
		sqlite3.DBCONFIG_DEFENSIVE: true, sqlite3.DBCONFIG_TRUSTED_SCHEMA: false,
		sqlite3.DBCONFIG_ENABLE_VIEW: false, sqlite3.DBCONFIG_ENABLE_TRIGGER: false,
	} {
		if _, err := db.conn.Config(option, value); err != nil {
			return err
		}
	}
	if err := db.conn.Exec("PRAGMA cell_size_check = ON"); err != nil {
		return err
	}
	return db.query("SELECT name, sql LIKE 'CREATE TABLE%' FROM sqlite_schema WHERE type IN ('table', 'view')", func(row *sqlite3.Stmt) error {
		db.isTable[strings.ToUpper(row.ColumnText(0))] = row.ColumnBool(1)
		return nil
	})
}

// has reports whether the file has an ordinary table of this name.
func (db *database) has(table string) bool { return db.isTable[strings.ToUpper(table)] }

func (db *database) query(sql string, each func(row *sqlite3.Stmt) error) error {
	statement, _, err := db.conn.Prepare(sql)
	if err != nil {
		return err
	}
	defer statement.Close()
	for statement.Step() {
		if db.budget -= minRow; db.budget < 0 {
			return damaged("its tables yield more than a file of its size can hold")
		}
		if err := each(statement); err != nil {
			return err
		}
	}
	return statement.Err()
}

// A column names a column of a table, and the variable that gets its value in each row.
type column struct {
	name     string
	number   *int64
	text     *string
	required bool
}

// missing is the value of an optional number that is NULL, or whose column the file lacks.
const missing = -1

// rowID is the name of the column that numbers a table's rows.
const rowID = "_rowid_"

// required is a number that every export has. NULL reads as 0.
func required(name string, into *int64) column {
	return column{name: name, number: into, required: true}
}

// optional is a number that may be missing.
func optional(name string, into *int64) column { return column{name: name, number: into} }

// text is a text, which is empty if it is NULL or the file lacks its column.
func text(name string, into *string) column { return column{name: name, text: into} }

// scan sets the columns' variables to each row of a table in turn, and calls each. A table that is missing has no rows.
func (db *database) scan(table string, columns []column, each func() error) error {
	if isTable, exists := db.isTable[strings.ToUpper(table)]; !isTable {
		if exists {
			db.refused = append(db.refused, table)
		}
		return nil
	}
	stored, err := db.storedColumns(table)
	if err != nil {
		return err
	}
	var read []column
	var selected, lacking []string
	for _, c := range columns {
		switch {
		case stored[strings.ToLower(c.name)]:
			read, selected = append(read, c), append(selected, c.expression())
		case c.required:
			lacking = append(lacking, c.name)
		case c.text != nil:
			*c.text = ""
		default:
			*c.number = missing
		}
	}
	if len(selected) == 0 {
		selected = []string{"NULL"}
	}
	return db.query(fmt.Sprintf("SELECT %s FROM %s NOT INDEXED", strings.Join(selected, ", "), table), func(row *sqlite3.Stmt) error {
		if len(lacking) > 0 {
			return damaged("its table %s has no column %s", table, strings.Join(lacking, ", "))
		}
		for i, c := range read {
			if c.number != nil {
				*c.number = row.ColumnInt64(i)
			} else {
				*c.text = strings.ToValidUTF8(row.ColumnText(i), "\uFFFD")
				db.budget -= int64(len(*c.text))
			}
		}
		return each()
	})
}

func (c column) expression() string {
	name := "[" + c.name + "]"
	switch {
	case c.text != nil:
		return fmt.Sprintf("CASE WHEN octet_length(%s) <= %d THEN %[1]s END", name, maxText)
	case c.required || c.name == rowID:
		return name
	}
	return fmt.Sprintf("ifnull(%s, %d)", name, missing)
}

// storedColumns returns the names, in lower case, of the columns of a table that can be read without computing them.
func (db *database) storedColumns(table string) (map[string]bool, error) {
	stored := map[string]bool{}
	// A table that was made WITHOUT ROWID has no such column.
	if _, _, _, _, _, err := db.conn.TableColumnMetadata("main", table, rowID); err == nil {
		stored[rowID] = true
	}
	err := db.query("PRAGMA table_xinfo("+table+")", func(row *sqlite3.Stmt) error {
		const name, hidden = 1, 6
		stored[strings.ToLower(row.ColumnText(name))] = row.ColumnInt(hidden) == 0
		return nil
	})
	return stored, err
}

// A pageReader gives SQLite the pages of a file, and counts them.
type pageReader struct {
	*os.File
	size, read int64
	progress   func(share float64)
	failure    error // SQLite keeps no cause of a failed read.
}

func openPages(path string, progress func(share float64)) (*pageReader, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &pageReader{File: file, size: info.Size(), progress: progress}, nil
}

func (p *pageReader) Size() (int64, error) { return p.size, nil }

func (p *pageReader) ReadAt(page []byte, offset int64) (int, error) {
	n, err := p.File.ReadAt(page, offset)
	if failure, ok := errors.AsType[*os.PathError](err); ok {
		p.failure = failure
	}
	const step = 1 << 20
	if p.read += int64(n); p.read%step < int64(n) {
		p.progress(float64(p.read) / float64(p.size))
	}
	return n, err
}
