# shellcheck shell=sh
# Prints a command line without some words. Each is a key, with _ for -, or one key=value.
# provision_without LINE UNWANTED...
provision_without() (
  set -f
  line=$1 kept='' word=''
  shift
  for piece in $line; do
    word=${word:+$word }$piece
    # A quoted value can hold a space.
    case $word in *\"*\"* | *\'*\'*) ;; *\"* | *\'* | *\\) continue ;; esac
    plain=$(printf %s "$word" | tr -d "\"'\\\\")
    key=$(printf %s "${plain%%=*}" | tr - _)
    for unwanted; do
      case $unwanted in "$key" | "$key${plain#"${plain%%=*}"}") word='' ;; esac
    done
    kept=${kept:+$kept${word:+ }}$word
    word=''
  done
  printf %s "$kept$word"
)
