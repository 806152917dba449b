// Apilist holds a module to what its last release showed to users.
//
//	apilist promised RELEASE_FOLDER   prints the part of the API that the release's manual and examples show
//	apilist check MODULE_FOLDER       fails if the module has lost some of .ci/api-promised.txt, or exports an internal type
package main

import (
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
)

func main() {
	log.SetFlags(0)
	commands := map[string]func(*module) error{"promised": printPromised, "check": checkModule}
	if len(os.Args) != 3 || commands[os.Args[1]] == nil {
		log.Fatal("usage: apilist promised|check FOLDER")
	}
	m, err := load(os.Args[2])
	if err != nil {
		log.Fatal(err)
	}
	if err := commands[os.Args[1]](m); err != nil {
		log.Fatal(err)
	}
}

func printPromised(m *module) error {
	shown, err := m.shown()
	if err != nil {
		return err
	}
	fmt.Println(strings.Join(promised(m.facts, shown), "\n"))
	return nil
}

func checkModule(m *module) error {
	promises, promisesErr := os.ReadFile(filepath.Join(m.folder, promisedFile))
	breaks, breaksErr := os.ReadFile(filepath.Join(m.folder, breaksFile))
	changelog, changelogErr := os.ReadFile(filepath.Join(m.folder, changelogFile))
	if err := errors.Join(promisesErr, breaksErr, changelogErr); err != nil {
		return err
	}
	return errors.Join(checkPromises(m.facts, string(promises), string(breaks), string(changelog)), checkNoInternalTypes(m.facts))
}
