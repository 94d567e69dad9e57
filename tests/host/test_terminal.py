from host.terminal import plain, plain_line


def test_a_documents_text_cannot_steer_the_terminal_or_reverse_a_line():
    text = "a\x1b[2Jb\x9b1mc\u202efdp.exe\ud800\nnext"
    assert plain(text) == "a [2Jb 1mc fdp.exe \nnext"
    assert plain_line(text) == "a [2Jb 1mc fdp.exe  next"
