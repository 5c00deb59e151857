# shellcheck shell=bash
# Completion for `tune`. Commands, options and their values come from its --help.

# _tune_offer WORD...: adds those that start with $current.
_tune_offer() {
  local word
  for word; do
    [[ $word != "$current"* ]] || COMPREPLY+=("$word")
  done
}

# _tune_offer_paths -f|-d
_tune_offer_paths() {
  compopt -o filenames 2>/dev/null
  mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen "$1" -- "${current//\\ / }")
}

_tune_offer_spaces() {
  local files
  files=("$(dirname "$(readlink -f "$program")")"/../share/tiletune/search-spaces/*.json)
  [[ -e ${files[0]} ]] || return 0
  files=("${files[@]##*/}")
  [[ $1 == files ]] || files=("${files[@]%.json}")
  _tune_offer "${files[@]}"
}

# _tune_section HEADING: the lines of $help under it.
_tune_section() {
  awk -v heading="$1:" '/^[^ ]/ {inside = toupper($0) == heading; next} inside' <<<"$help"
}

# Prints each option's name and its value's type, which is empty for a flag. Newer versions of
# CLI11 lay the help out differently from older ones; this reads both.
_tune_options() {
  local line name pattern='^ {2,10}((-[a-zA-Z], *)?--?[a-z][a-z0-9-]*(, *--[a-z0-9-]+)*)( ([A-Z]{2}[^ ]*))?( |$)'
  while IFS= read -r line; do
    [[ $line =~ $pattern ]] || continue
    for name in ${BASH_REMATCH[1]//,/ }; do
      echo "$name ${BASH_REMATCH[5]}"
    done
  done <<<"$help"
}

# _tune_offer_values OPTION TYPE
_tune_offer_values() {
  local words
  if [[ $2 =~ \{(.*)\} ]]; then
    IFS=, read -ra words <<<"${BASH_REMATCH[1]}"
    _tune_offer "${words[@]}"
  elif [[ $1 == --space ]]; then
    _tune_offer_spaces files
    _tune_offer_paths -f
  elif [[ $2 == *DIR* ]]; then
    _tune_offer_paths -d
  elif [[ $2 == *FILE* || $2 == *PATH* ]]; then
    _tune_offer_paths -f
  fi
}

_tune_offer_positionals() {
  case $(_tune_section POSITIONALS) in
    '' | *' INT '*) _tune_offer "${!types[@]}" ;;
    *'space file'*) _tune_offer_values --space FILE ;;
    *"space's name"*) _tune_offer_spaces names ;;
    *) _tune_offer_paths -f ;;
  esac
}

_tune() {
  local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}
  local program help commands name type
  local -A types=()
  COMPREPLY=()
  program=$(type -P "${COMP_WORDS[0]/#\~\//$HOME/}") && help=$("$program" --help 2>/dev/null) || return 0
  mapfile -t commands < <(_tune_section SUBCOMMANDS | sed -n 's/^  \([a-z][a-z-]*\).*/\1/p')
  if ((COMP_CWORD > 1)) && [[ " ${commands[*]} " == *" ${COMP_WORDS[1]} "* ]]; then
    help=$("$program" "${COMP_WORDS[1]}" --help 2>/dev/null)
  fi
  while read -r name type; do types[$name]=$type; done < <(_tune_options)

  # Bash splits --target=cpu into three words.
  if [[ $current == = ]]; then
    current=''
  elif [[ $previous == = ]]; then
    previous=${COMP_WORDS[COMP_CWORD - 2]}
    [[ $previous == -* ]] || return 0
  fi

  if [[ $previous == -* && -n ${types[$previous]:-} ]]; then
    _tune_offer_values "$previous" "${types[$previous]}"
  elif [[ $current == -* ]]; then
    _tune_offer "${!types[@]}"
  elif ((COMP_CWORD == 1)); then
    _tune_offer "${commands[@]}"
  else
    _tune_offer_positionals
  fi
}

complete -F _tune tune
