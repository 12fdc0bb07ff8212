// Checks a release's checkpoint, tiles and proofs with the libraries of Go's checksum database.
//
//	tree RELEASE KEY OLDER_RELEASE OLDER_KEY
//
// It exits 1 with the name of the check that failed.
package main

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"
)

const tileHeight = 8

// A release is a folder, and serves its tiles to tlog.
type release string

func (r release) Height() int { return tileHeight }

func (r release) SaveTiles([]tlog.Tile, [][]byte) {}

func (r release) ReadTiles(tiles []tlog.Tile) ([][]byte, error) {
	all := make([][]byte, len(tiles))
	for i, tile := range tiles {
		// C2SP's paths are Go's without the height.
		data, err := os.ReadFile(filepath.Join(string(r), strings.Replace(tile.Path(), "tile/8/", "tile/", 1)))
		if err != nil {
			return nil, err
		}
		all[i] = data
	}
	return all, nil
}

func (r release) checkpoint(key string) (tlog.Tree, error) {
	file, err := os.ReadFile(filepath.Join(string(r), "checkpoint"))
	if err != nil {
		return tlog.Tree{}, err
	}
	return openCheckpoint(file, key)
}

// checkProofs checks each tlog-proof in the cards' proofs, and returns how many cards have one.
func (r release) checkProofs(key string) int {
	twins, err := filepath.Glob(filepath.Join(string(r), "cards", "*.json"))
	must("the cards", err)
	for _, twin := range twins {
		check := "the proof " + filepath.Base(twin)
		file, err := os.ReadFile(filepath.Join(string(r), "proofs", filepath.Base(twin)))
		must(check, err)
		var proof struct {
			Runs []struct {
				Inclusion string
				Records   []json.RawMessage
			}
		}
		must(check, json.Unmarshal(file, &proof))
		require(check, len(proof.Runs) >= 4)
		for _, run := range proof.Runs {
			head, checkpoint, _ := strings.Cut(run.Inclusion, "\n\n")
			lines := strings.Split(head, "\n")
			require(check, lines[0] == "c2sp.org/tlog-proof@v1")
			index, err := strconv.ParseInt(strings.TrimPrefix(lines[1], "index "), 10, 64)
			must(check, err)
			hashes := make(tlog.RecordProof, len(lines)-2)
			for i, line := range lines[2:] {
				hashes[i], err = tlog.ParseHash(line)
				must(check, err)
			}
			tree, err := openCheckpoint([]byte(checkpoint), key)
			must(check, err)
			leaf := tlog.RecordHash(address(run.Records[len(run.Records)-1]))
			must(check, tlog.CheckRecord(hashes, tree.N, tree.Hash, index, leaf))
		}
	}
	return len(twins)
}

func openCheckpoint(file []byte, key string) (tree tlog.Tree, err error) {
	verifier, err := note.NewVerifier(key)
	if err != nil {
		return tree, err
	}
	signed, err := note.Open(file, note.VerifierList(verifier))
	if err != nil {
		return tree, err
	}
	lines := strings.Split(signed.Text, "\n")
	if len(lines) != 4 || lines[0] != verifier.Name() {
		return tree, errors.New("not three lines that start with the key's name")
	}
	if tree.N, err = strconv.ParseInt(lines[1], 10, 64); err != nil {
		return tree, err
	}
	tree.Hash, err = tlog.ParseHash(lines[2])
	return tree, err
}

func (r release) leaves() ([]tlog.Hash, error) {
	segments, err := filepath.Glob(filepath.Join(string(r), "log", "*.jsonl"))
	if err != nil {
		return nil, err
	}
	var leaves []tlog.Hash
	for _, segment := range segments {
		text, err := os.ReadFile(segment)
		if err != nil {
			return nil, err
		}
		for line := range bytes.Lines(text) {
			leaves = append(leaves, tlog.RecordHash(address(bytes.TrimSuffix(line, []byte("\n")))))
		}
	}
	return leaves, nil
}

// address is the digest of a record's line, or the one that its stub states.
func address(line []byte) []byte {
	var stub struct {
		Withheld string `json:"withheld"`
	}
	if json.Unmarshal(line, &stub) == nil && stub.Withheld != "" {
		stated, err := hex.DecodeString(strings.TrimPrefix(stub.Withheld, "sha256:"))
		must("the log", err)
		return stated
	}
	digest := sha256.Sum256(line)
	return digest[:]
}

// stored is a tree that tlog has built from the leaves alone.
type stored []tlog.Hash

func (s stored) ReadHashes(indexes []int64) ([]tlog.Hash, error) {
	hashes := make([]tlog.Hash, len(indexes))
	for i, index := range indexes {
		hashes[i] = s[index]
	}
	return hashes, nil
}

func must(check string, err error) {
	if err != nil {
		fmt.Fprintf(os.Stderr, "refused %s: %v\n", check, err)
		os.Exit(1)
	}
}

func require(check string, holds bool) {
	if !holds {
		must(check, errors.New("it is not what the records give"))
	}
}

func main() {
	if len(os.Args) != 5 {
		fmt.Fprintln(os.Stderr, "usage: tree RELEASE KEY OLDER_RELEASE OLDER_KEY")
		os.Exit(2)
	}
	newer := release(os.Args[1])
	tree, err := newer.checkpoint(os.Args[2])
	must("the checkpoint", err)
	older, err := release(os.Args[3]).checkpoint(os.Args[4])
	must("the older checkpoint", err)
	leaves, err := newer.leaves()
	must("the log", err)
	require("the size", int64(len(leaves)) == tree.N)

	var own stored
	for seq, leaf := range leaves {
		hashes, err := tlog.StoredHashesForRecordHash(int64(seq), leaf, own)
		must("the log", err)
		own = append(own, hashes...)
	}
	// Some versions of tlog also list each narrower partial tile, which only a smaller tree has.
	tiles := slices.DeleteFunc(tlog.NewTiles(tileHeight, 0, tree.N), func(tile tlog.Tile) bool {
		return tile.W < 1<<tileHeight && tile.N<<tileHeight+int64(tile.W) != tree.N>>(tileHeight*tile.L)
	})
	published, err := newer.ReadTiles(tiles)
	must("the tiles", err)
	// The proofs come from the published tiles alone, so a wrong tile spoils them.
	fromTiles := tlog.TileHashReader(tree, newer)
	for seq, leaf := range leaves {
		check := fmt.Sprint("the inclusion of record ", seq)
		proof, err := tlog.ProveRecord(tree.N, int64(seq), fromTiles)
		must(check, err)
		must(check, tlog.CheckRecord(proof, tree.N, tree.Hash, int64(seq), leaf))
	}
	full := 0
	for i, tile := range tiles {
		wanted, err := tlog.ReadTileData(tile, own)
		must("the tiles", err)
		require("the tiles", bytes.Equal(wanted, published[i]))
		if tile.W == 1<<tileHeight {
			full++
		}
	}
	proof, err := tlog.ProveTree(tree.N, older.N, fromTiles)
	must("the consistency", err)
	must("the consistency", tlog.CheckTree(proof, tree.N, tree.Hash, older.N, older.Hash))
	fmt.Printf("%d records, %d full and %d partial tiles, extends %d\n", tree.N, full, len(tiles)-full, older.N)
	fmt.Printf("%d cards' proofs\n", newer.checkProofs(os.Args[2]))
}
